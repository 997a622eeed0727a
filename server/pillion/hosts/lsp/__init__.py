"""Pillion's methods with LSP's lifecycle, for editors on stdio and for the webview on a WebSocket."""
