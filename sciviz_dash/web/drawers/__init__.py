"""Whatever is used rarely lives in a drawer, so that the opening screen stays calm."""
