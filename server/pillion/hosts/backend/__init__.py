"""The backend's HTTP edge."""
