from support.chromium import browser, show  # noqa: F401
from support.hardware_fixtures import linuxcnc, plc, plc_server, start_hal, start_plc  # noqa: F401
