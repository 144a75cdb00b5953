import tomllib
from pathlib import Path

from explorer import limits

CONFIG = tomllib.loads((Path(__file__).resolve().parents[2] / ".streamlit/config.toml").read_text("utf-8"))


def test_config_defaults_keep_server_private():
    assert CONFIG["server"]["address"] == "127.0.0.1"
    assert CONFIG["browser"]["gatherUsageStats"] is False
    assert CONFIG["client"]["showErrorDetails"] == "none"


def test_config_max_upload_size_equals_file_limit():
    assert CONFIG["server"]["maxUploadSize"] * 2**20 == limits.FILE_BYTES.max_value
