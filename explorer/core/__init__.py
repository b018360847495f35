"""Plain records and text handling that every other layer shares. No torch, no gradio."""
