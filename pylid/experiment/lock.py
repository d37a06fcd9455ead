"""One run at a time. The shell opens the file for writing, as NFS demands, and holds the lock until it ends.

usage: python -m pylid.experiment.lock DESCRIPTOR FOLDER SECONDS
"""

import errno
import fcntl
import sys
import time

from pylid.errors import PylidError, describe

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


if __name__ == "__main__":
    try:
        lock(int(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
    except (PylidError, OSError) as failure:
        sys.exit(f"error: {describe(failure)}")
    except KeyboardInterrupt:
        sys.exit(130)
