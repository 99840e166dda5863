# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
# Sourced by the other scripts: moves to the project's root, and installs and builds.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
build=${TRACER_BUILD:-build}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tracer

# The list of the compilers whose names differ between Debian's releases, and the Go among them.
compilers=debian-13
if grep -qx 'VERSION_CODENAME=bookworm' /etc/os-release; then
	compilers=debian-12
fi
go_version=$(sed -n 's/^golang-\(.*\)-go$/\1/p' "scripts/packages-$compilers.txt")

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	else
		sudo "$@"
	fi
}

# Installs those of the named Debian packages that are missing.
install_packages() {
	local package missing=()
	for package; do
		dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
			grep -x installed >/dev/null || missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	echo "Installing ${missing[*]}"
	# One unreachable source fails the update, but need not keep these packages away.
	as_root apt-get update -qq || echo "apt-get update failed; trying the lists at hand" >&2
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Installs scripts/packages-NAME.txt for each name.
install_lists() {
	local name packages=()
	for name; do
		mapfile -t -O ${#packages[@]} packages <"scripts/packages-$name.txt"
	done
	install_packages "${packages[@]}"
}

# The address of Debian's archive, as this machine's apt knows it.
debian_mirror() {
	# shellcheck disable=SC2016 # apt expands this
	local ask=(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian')
	[ -n "$("${ask[@]}")" ] || as_root apt-get update -qq >&2 || true
	"${ask[@]}" | sed -n 1p | grep . || {
		echo "apt has no source for Debian's archive: add one, and run apt-get update." >&2
		return 1
	}
}

# build_tracer ON treats warnings as errors; build_tracer OFF does not.
build_tracer() {
	local generator=()
	[ -f "$build/CMakeCache.txt" ] || generator=(-G Ninja)
	cmake "${generator[@]}" -B "$build" -DTRACER_WERROR="$1" --log-level=WARNING
	cmake --build "$build"
}

# On x86-64, builds for aarch64 too, and fetches a system to emulate. --long adds to that.
cross_build_tracer() {
	[ "$(uname -m)" = x86_64 ] || return 0
	install_lists cross
	scripts/install-arm64 "$@"
	cmake -G Ninja -B "$build/aarch64" --toolchain "$PWD/arch/aarch64/cross.cmake" \
		-DCMAKE_SYSROOT="$cache/arm64/root" -DTRACER_WERROR=ON --log-level=WARNING
	cmake --build "$build/aarch64" --target tracer mcount
}
