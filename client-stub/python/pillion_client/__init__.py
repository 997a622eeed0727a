"""A typed asynchronous client of the Pillion sidecar."""

from pillion_client.connection import SidecarError
from pillion_client.sidecar import Sidecar

__all__ = ["Sidecar", "SidecarError"]
