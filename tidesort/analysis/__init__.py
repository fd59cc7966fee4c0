"""From records to numbers: data frames, the published figures, and the claims about them."""
