"""A typed asynchronous client of the Pillion sidecar."""

from pillion_client.connection import SidecarError
from pillion_client.sidecar import Sidecar
from pillion_client.tools import HostTool

__all__ = ["HostTool", "Sidecar", "SidecarError"]
