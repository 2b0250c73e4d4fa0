# SPDX-License-Identifier: GPL-2.0-only
# Only the devices that our guests have, which shortens the build.
CONFIG_I440FX=y
CONFIG_VIRTIO_PCI=y
CONFIG_VIRTIO_BLK=y
CONFIG_VIRTIO_9P=y
CONFIG_VIRTIO_SERIAL=y
