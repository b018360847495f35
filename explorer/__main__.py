"""`python -m explorer` is `symptom-explorer`, for launchers such as `accelerate launch -m`."""

from explorer.cli import main

main()
