from explorer.plotting.style import create_figure
from explorer.ui.framework.charts import export_traces_csv


def test_export_traces_csv_line_and_heatmap_lists_points_and_escapes_formula():
    line = {"type": "scatter", "x": [1, 2], "y": [-3, 4], "name": "=1+1"}
    heatmap = {"type": "heatmap", "x": [0, 5], "y": [7], "z": [[8, 9]], "name": "f"}
    rows = export_traces_csv(create_figure([line, heatmap])).decode("utf-8-sig").replace('"', "").split()
    assert rows == ["series,x,y,z", "'=1+1,1,-3,", "'=1+1,2,4,", "f,0,7,8", "f,5,7,9"]
