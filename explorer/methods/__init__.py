"""The methods: one interface, a module a family, the registry and the loaded-model cache."""
