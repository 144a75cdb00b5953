from explorer.plotting.style import escape_html


def test_escape_html_tag_and_hover_template_are_escaped():
    assert escape_html("<b>%{x}") == "&lt;b&gt;%&#123;x}"
