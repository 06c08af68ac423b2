"""The Samples and Compare views."""
