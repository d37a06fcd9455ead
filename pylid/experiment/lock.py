"""One run at a time. The shell opens the file for writing, as NFS demands, and holds the lock until it ends."""

import errno
import fcntl
import sys
import time

from pylid.errors import PylidError

# NFS with no lock daemon, Lustre mounted with noflock, and some FUSE file systems.
NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


def lock(descriptor: int, folder: str, patience: float) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno in NO_LOCKS:
                return print(
                    f"warning: {folder} is on a file system with no locks; start only one run in it at a time",
                    file=sys.stderr,
                )
            if error.errno not in (errno.EAGAIN, errno.EACCES):
                raise
        if time.monotonic() > deadline:
            raise PylidError(f"another run is using {folder}; wait for it, or choose another --dir")
        time.sleep(0.1)
