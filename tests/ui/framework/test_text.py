from explorer.ui.framework.text import escape_markdown, format_code_span


def test_escape_markdown_markup_characters_are_escaped():
    assert escape_markdown("![a](b) <i> $x$") == r"!\[a\](b) \<i\> \$x\$"


def test_escape_markdown_emoji_and_url_are_broken_up():
    assert ":smile" not in escape_markdown(":smile:")
    assert "://" not in escape_markdown("https://example.org")


def test_format_code_span_backtick_and_newline_stay_inside_span():
    assert format_code_span("a`b\n![](c)") == "`` a`b ![](c) ``"
