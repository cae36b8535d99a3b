"""Makes the base model that ships in the package. `docs/base.md` says how to run it."""
