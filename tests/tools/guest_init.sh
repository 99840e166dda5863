#!/busybox sh
# shellcheck shell=sh
# The first process of the virtual machine that harness/systems.py boots: runs /command on the
# host's files, reports its status on the console, and switches off.
set -e
/busybox mkdir /bin /host /memory /guest
/busybox --install -s /bin

for module in /*.ko; do
	insmod "$module"
done
mount -t 9p -o ro,cache=loose,msize=512000 host /host
mount -t tmpfs none /memory
mkdir /memory/changes /memory/work
mount -t overlay -o lowerdir=/host,upperdir=/memory/changes,workdir=/memory/work none /guest
mount -t proc none /guest/proc
mount -t sysfs none /guest/sys
mount -t devtmpfs none /guest/dev
ip link set lo up

# Under chroot instead, the tests could not make user namespaces.
cp /busybox /guest/busybox
exec switch_root /guest /busybox sh -c "
	echo 'guest: began'
	$(cat /command)
	echo \"guest: status \$?\"
	/busybox poweroff -f"
