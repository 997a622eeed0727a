"""`pillion ui`: the webview in a browser."""
