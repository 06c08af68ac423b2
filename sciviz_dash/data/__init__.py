"""Reading, labelling and preprocessing: AnnData in and out."""
