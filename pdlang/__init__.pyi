from .cell.cell_file import Cell
from .drives.protocols import (
    ArmBackend,
    ArmSetup,
    Block,
    Channel,
    Command,
    Drive,
    Feedback,
    IoBackend,
    IoSetup,
    Load,
    Reading,
)
from .drives.settings import DeviceSettings, DriveSettings, read_settings
from .drives.tuning import LAWS
from .errors import (
    BlockedError,
    CheckError,
    Diagnostic,
    PdlError,
    Place,
    RunError,
    Source,
    UsageError,
)
from .geometry import rotations
from .geometry.pose import Pose
from .host.bench import Bench
from .host.checking import check
from .host.collision_log import CollisionError
from .host.controller import Controller, Recorder
from .host.examples import copy_examples
from .host.onlooker import NamedPoint, Onlooker
from .host.options import OptionKeywords, Options
from .host.python_routines import Out
from .host.results import Result
from .host.scene_view import Nearest, SceneView
from .layout.placement import BaseSearch
from .layout.reach import PointReach, ReachTable
from .layout.robot_choice import RobotVerdict
from .layout.route_steps import NoRouteError
from .layout.router import Route
from .layout.study import LayoutStudy
from .layout.trials import Trial
from .recording.summary import SummaryFile
from .recording.trace import TraceFile
from .robots.catalogue import load_robot
from .robots.closed_loop import ClosedLoop
from .robots.dynamics import Dynamics
from .robots.inertia import Body
from .robots.robot import Robot
from .runtime.signals import CycleRecord, Event, MoveRecord
from .runtime.vm.clock import TICK_S
from .scene.things import Clearance, Collision
from .stream.ticks import ArmTicks, Ticks
from .teach.jobs import Job
from .teach.jogger import Jogger
from .teach.workbench import ArmStatus, Workbench

__all__ = [
    "LAWS",
    "TICK_S",
    "ArmBackend",
    "ArmSetup",
    "ArmStatus",
    "ArmTicks",
    "BaseSearch",
    "Bench",
    "Block",
    "BlockedError",
    "Body",
    "Cell",
    "Channel",
    "CheckError",
    "Clearance",
    "ClosedLoop",
    "Collision",
    "CollisionError",
    "Command",
    "Controller",
    "CycleRecord",
    "DeviceSettings",
    "Diagnostic",
    "Drive",
    "DriveSettings",
    "Dynamics",
    "Event",
    "Feedback",
    "IoBackend",
    "IoSetup",
    "Job",
    "Jogger",
    "LayoutStudy",
    "Load",
    "MoveRecord",
    "NamedPoint",
    "Nearest",
    "NoRouteError",
    "Onlooker",
    "OptionKeywords",
    "Options",
    "Out",
    "PdlError",
    "Place",
    "PointReach",
    "Pose",
    "ReachTable",
    "Reading",
    "Recorder",
    "Result",
    "Robot",
    "RobotVerdict",
    "Route",
    "RunError",
    "SceneView",
    "Source",
    "SummaryFile",
    "Ticks",
    "TraceFile",
    "Trial",
    "UsageError",
    "Workbench",
    "check",
    "copy_examples",
    "load_robot",
    "read_settings",
    "rotations",
]
