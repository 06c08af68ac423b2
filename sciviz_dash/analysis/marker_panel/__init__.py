"""Designing a panel of markers that picks out some cell types, and a gate on two of them."""
