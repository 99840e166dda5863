#!/busybox sh
# shellcheck shell=sh disable=SC2154 # the settings give the variables
# The first process of the virtual machine that harness/guest.py boots: runs a command on the
# host's files, reports its status on the console, and switches off.
set -e
/busybox mkdir /bin /host /memory /guest
/busybox --install -s /bin
# shellcheck source=/dev/null
. /settings

for module in /*.ko; do
	[ ! -e "$module" ] || insmod "$module"
done
mount -t 9p -o ro,cache=loose,msize=512000 host /host
mount -t tmpfs none /memory
mkdir /memory/changes /memory/work
mount -t overlay -o "lowerdir=/host$root,upperdir=/memory/changes,workdir=/memory/work" none /guest
mkdir -p /guest/proc /guest/sys /guest/dev /guest/tmp /guest/applets "/guest$exchange"
mount -t proc none /guest/proc
mount -t sysfs none /guest/sys
mount -t devtmpfs none /guest/dev
ip link set lo up

# A root of its own lacks the project, and what Debian's installation would have made.
if [ "$root" != / ]; then
	chmod 1777 /guest/tmp
	cp /host/etc/os-release /host/etc/passwd /host/etc/group /host/etc/hosts /guest/etc
	while read -r folder; do
		mkdir -p "/guest$folder"
		mount --bind "/host$folder" "/guest$folder"
	done </shared
fi
mount -t 9p -o msize=512000 exchange "/guest$exchange"

# Under chroot instead, the tests could not make user namespaces.
cp /busybox /guest/busybox
exec switch_root /guest /busybox sh -c "
	/busybox --install -s /applets
	echo 'guest: began'
	$command
	echo \"guest: status \$?\"
	/busybox poweroff -f"
