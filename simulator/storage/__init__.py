"""Files: experiments as TOML, runs as .bprun and sheets as CSV, each written whole or not at all."""
