"""The sidebar that several pages share: the controls for a body, a density, a radius and a seed."""
