"""A stock asyncssh SFTP server for the user "partner". Each other user meets one oddity of other makers' servers."""
import asyncio
import os
import sys

import asyncssh

host, port, host_key, root, password = sys.argv[1:]

MAX_HANDLES = 20
OTHER_KEY_TYPES = ["ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521", "ssh-rsa", "ssh-dss"]


class Login(asyncssh.SSHServer):
    def password_auth_supported(self):
        return True

    def validate_password(self, username, given):
        return given == password


class Stock(asyncssh.SFTPServer):
    def __init__(self, channel):
        super().__init__(channel, chroot=root.encode())


class FewHandles(Stock):
    handles = 0

    def open(self, *arguments):
        if self.handles == MAX_HANDLES:
            raise asyncssh.SFTPFailure("Failure")
        file = super().open(*arguments)
        self.handles += 1
        return file

    def close(self, file):
        self.handles -= 1
        return super().close(file)


class ShortReads(Stock):
    def read(self, file, offset, size):
        return super().read(file, offset, min(size, 30_000))


class MissingIsFailure(Stock):
    def lstat(self, path):
        if not os.path.lexists(self.map_path(path)):
            raise asyncssh.SFTPFailure("Failure")
        return super().lstat(path)


class StatFails(Stock):
    def __init__(self, channel):
        super().__init__(channel)
        self.scandir = Stock(channel).scandir

    def lstat(self, path):
        raise asyncssh.SFTPFailure("Failure")


def listing(alter, longname=None):
    class Altered(Stock):
        async def scandir(self, path):
            async for entry in super().scandir(path):
                self.format_longname(entry)
                entry.longname = longname or entry.longname
                alter(entry.attrs)
                yield entry

    return Altered


def to_the_minute(attrs):
    attrs.mtime -= attrs.mtime % 60


def an_hour_off(attrs):
    attrs.mtime += 3600


def without_time(attrs):
    attrs.atime = attrs.mtime = None


def without_type(attrs):
    attrs.permissions &= 0o777


def without_anything(attrs):
    attrs.size = attrs.permissions = attrs.atime = attrs.mtime = None


SERVERS = {
    "partner": Stock,
    "few-handles": FewHandles,
    "short-reads": ShortReads,
    "missing-is-failure": MissingIsFailure,
    "stat-fails": StatFails,
    "coarse-times": listing(to_the_minute),
    "local-times": listing(an_hour_off),
    "no-times": listing(without_time),
    "no-type-bits": listing(without_type),
    "only-names": listing(without_anything, b"?"),
}


async def serve():
    await asyncssh.listen(
        host,
        int(port),
        server_factory=Login,
        server_host_keys=[host_key, *map(asyncssh.generate_private_key, OTHER_KEY_TYPES)],
        kex_algs="*",
        encryption_algs="*",
        mac_algs="*",
        sftp_factory=lambda channel: SERVERS[channel.get_extra_info("username")](channel),
    )
    await asyncio.Future()


asyncio.run(serve())
