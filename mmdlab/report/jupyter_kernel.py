"""A Jupyter kernel on the interpreter that runs mmdlab."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from .._utils.progress import watched


@contextmanager
def kernel() -> Iterator[KernelManager]:
    """A running kernel, which collects garbage as seldom as its caller."""
    manager = KernelManager(
        # Installed kernels are ignored: one named python3 may belong to another environment.
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        client_class="jupyter_client.asynchronous.AsyncKernelClient",  # a blocking one would wait on a dead kernel
    )
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}  # figures come inline
    manager.start_kernel(
        env=environment | {"MMDLAB_PROGRESS": str(int(watched()))},
        extra_arguments=[
            "--IPKernelApp.log_level=CRITICAL",
            "--HistoryManager.hist_file=:memory:",
            f"--IPKernelApp.exec_lines=__import__('gc').set_threshold{gc.get_threshold()}",
        ],
    )
    try:
        yield manager
    finally:
        manager.shutdown_kernel()
