"""The claims of docs/why-numbers-differ.md, run against each tool."""
