"""The stored run: state.json, its formats, and where a resumed run takes up."""
