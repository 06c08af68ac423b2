"""The Figure view: charts from every other view on one sheet, its exports, and the report."""
