"""The readers of the files that the server and `edgewise.load` both take: canvases, DMN and sheets."""
