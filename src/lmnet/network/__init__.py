"""What a model is: immutable data, with the kernels that evaluate and differentiate it."""

from lmnet.network.input_map import InputMap, Warp
from lmnet.network.member import Member, UserModel
from lmnet.network.model import Growth, Model, Output, Regimes, Stage, Variable
from lmnet.network.network import Network
from lmnet.network.partitions import GaussianPartition, Partition, TreePartition

__all__ = [
    "GaussianPartition",
    "Growth",
    "InputMap",
    "Member",
    "Model",
    "Network",
    "Output",
    "Partition",
    "Regimes",
    "Stage",
    "TreePartition",
    "UserModel",
    "Variable",
    "Warp",
]
