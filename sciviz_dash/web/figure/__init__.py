"""The Figure view: charts from every other view on one sheet, and their exports."""
