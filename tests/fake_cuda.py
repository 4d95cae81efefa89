"""A GPU for machines without one. Its tensors are computed on the CPU, but keep to CUDA's rules.

They say that they are on `cuda:0`, so the code takes its GPU branches. They cannot meet a CPU tensor or
become NumPy arrays. PyTorch's own fake tensors have no values, which a search needs.
"""

from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from neural import devices

CUDA = torch.device("cuda:0")
H100 = SimpleNamespace(name="Fake H100", major=9, minor=0, total_memory=80 << 30)
ARCHITECTURES = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]  # Of CUDA 13 wheels.
MAY_MIX = ("copy_", "__set__", "_has_compatible_shallow_copy_type")


def on_gpu(tensor):
    """The mark is on the storage, so views have it too."""
    return getattr(tensor.untyped_storage(), "on_gpu", False)


def _marked(result, gpu=True):
    for tensor in tree_leaves(result) if gpu else ():
        if isinstance(tensor, Tensor):
            tensor.untyped_storage().on_gpu = True
    return result


class FakeCuda(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), func.__name__
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        gpu = any(map(on_gpu, tensors))
        if name == "__get__" and gpu:
            name = getattr(func.__self__, "__name__", "")
            answers = {"device": CUDA, "is_cuda": True, "is_cpu": False}
            return answers[name] if name in answers else _marked(func(*args))
        if name in ("to", "cpu", "cuda"):
            return _moved(name, *args, **kwargs)
        if kwargs.get("device") is not None:
            wanted = torch.device(kwargs["device"]).type
            kwargs["device"] = wanted.replace("cuda", "cpu")
            return _marked(func(*args, **kwargs), wanted == "cuda")
        if name in MAY_MIX or not gpu:
            return func(*args, **kwargs)
        _check(name, args, tensors)
        return _marked(func(*args, **kwargs))


def _moved(name, tensor, *args, copy=False, **kwargs):
    device, dtype, *_ = (
        torch._C._nn._parse_to(*args, **kwargs) if name == "to" else (torch.device(name), None)
    )
    gpu = device.type == "cuda" if device else on_gpu(tensor)
    if args and isinstance(args[0], Tensor):
        gpu = on_gpu(args[0])
    return _marked(tensor.to(dtype or tensor.dtype, copy=copy or gpu != on_gpu(tensor)), gpu)


def _check(name, args, tensors):
    if name in ("numpy", "__array__"):
        raise TypeError("can't convert cuda:0 device type tensor to numpy")
    if name in ("__getitem__", "__setitem__") and on_gpu(args[0]):
        tensors = [each for each in args[2:] if isinstance(each, Tensor)]  # Indices may be on the CPU.
    if any(each.dim() and not on_gpu(each) for each in tensors):
        raise RuntimeError(f"{name}: expected all tensors to be on the same device")
    if name == "lstm":  # What cuDNN asks.
        inputs, state, weights, _, _, _, training, *_ = args
        assert all(part.is_contiguous() for part in state), "rnn: hx is not contiguous"
        assert {each.dtype for each in (inputs, *state, *weights)} == {torch.float32}
        assert training or not torch.is_grad_enabled(), "cudnn RNN backward needs training mode"


@contextmanager
def fake_card(card=H100):
    """What PyTorch says of the machine."""
    answers = {
        "init": None,
        "is_available": True,
        "device_count": 1,
        "get_arch_list": ARCHITECTURES,
        "get_device_properties": card,
        "get_device_capability": (card.major, card.minor),
    }
    with ExitStack() as patches:
        patches.enter_context(patch("torch.backends.cuda.is_built", lambda: True))
        # Otherwise the optimiser asks the driver whether a graph is being captured.
        patches.enter_context(patch("torch.accelerator.current_accelerator", lambda **_: None))
        for name, answer in answers.items():
            patches.enter_context(patch.object(torch.cuda, name, lambda *_, answer=answer, **__: answer))
        yield


@contextmanager
def fake_cuda(card=H100):
    def in_new_thread(work, original=devices._in_new_thread):
        return original(lambda: _in_mode(work))

    def autocast(self, device_type, *args, original=torch.autocast.__init__, **kwargs):
        original(self, "cpu", *args, **kwargs)

    with (
        fake_card(card),
        patch.object(devices, "_in_new_thread", in_new_thread),
        patch.object(torch.autocast, "__init__", autocast),
        patch("torch.backends.cudnn.is_acceptable", lambda _: False),
        torch.backends.mkldnn.flags(False, allow_tf32=None),  # PyTorch's own bfloat16 kernels run anywhere.
        FakeCuda(),
    ):
        yield


def _in_mode(work):
    with FakeCuda():  # A mode is its thread's own.
        return work()
