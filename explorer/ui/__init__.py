"""The Gradio page: a module a tab, plus rendering and charts."""
