"""Networks of prototypes: self-organising maps and growing cell structures."""
