"""Gradio's theme, in the colours of content.css, and with the system's fonts so that none is fetched."""

import gradio as gr


def theme() -> gr.themes.Base:
    both = {
        "body_text_color": "var(--se-ink)",
        "body_text_color_subdued": "var(--se-soft)",
        "block_background_fill": "var(--se-paper)",
        "background_fill_primary": "var(--se-paper)",
        "background_fill_secondary": "var(--se-wash)",
        "border_color_primary": "var(--se-line)",
        "block_title_text_color": "var(--se-ink)",
        "block_label_text_color": "var(--se-ink)",
        "block_info_text_color": "var(--se-soft)",
        "input_background_fill": "var(--se-wash)",
        "input_placeholder_color": "var(--se-soft)",
        "input_border_color_focus": "var(--se-accent)",
        "button_primary_background_fill": "var(--se-accent)",
        "button_primary_background_fill_hover": "color-mix(in srgb, var(--se-accent) 85%, var(--se-ink))",
        "button_primary_text_color": "var(--se-on-accent)",
        "button_secondary_background_fill": "var(--se-paper)",
        "button_secondary_background_fill_hover": "var(--se-wash)",
        "button_secondary_border_color": "var(--se-line)",
        "button_secondary_text_color": "var(--se-ink)",
        "button_primary_border_color": "transparent",
        "button_primary_border_color_hover": "transparent",
        "checkbox_label_background_fill": "var(--se-wash)",
        "checkbox_label_background_fill_hover": "var(--se-wash)",
        "checkbox_label_background_fill_selected": "var(--se-wash)",
        "checkbox_background_color_selected": "#2a7a88",
        "checkbox_border_color_selected": "#2a7a88",
        "checkbox_border_color": "var(--se-soft)",
    }
    return gr.themes.Base(
        primary_hue="cyan",
        neutral_hue="slate",
        radius_size="lg",
        font=["system-ui", "Segoe UI", "Helvetica Neue", "sans-serif"],
        font_mono=["ui-monospace", "Consolas", "monospace"],
    ).set(
        **both,
        **{f"{name}_dark": value for name, value in both.items()},
        body_background_fill="#f7f9f9",
        body_background_fill_dark="#111a1f",
        color_accent="var(--se-accent)",
        checkbox_border_radius="3px",
        block_radius="12px",
        block_title_text_weight="600",
        button_border_width="1px",
        input_border_width="1px",
        input_text_size="15px",
        checkbox_label_text_size="13px",
    )
