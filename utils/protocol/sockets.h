/* What the agent tells of a Go program's sockets. */
#pragma once

#include <stdint.h>
#include <sys/un.h>

enum socket_role {
	SOCKET_ROLE_UNKNOWN, /* it was there before tracing, or is one of a pair */
	SOCKET_DIALED,
	SOCKET_ACCEPTED,
};

enum socket_step {
	SOCKET_SENDS,	   /* told beforehand, so that it comes before the peer's receiving */
	SOCKET_SENT_FEWER, /* than was told */
	SOCKET_SENT_MORE,
	SOCKET_RECEIVED, /* with no bytes, it was closed */
	SOCKET_WOULD_BLOCK,
};

/* In place of a descriptor: one that is no connected socket. */
#define NO_SOCKET UINT32_MAX

/* Each is a struct sockaddr of any family, padded with zeros. */
struct socket_ends {
	_Alignas(8) uint8_t local[sizeof(struct sockaddr_un) + 2];
	uint8_t peer[sizeof(struct sockaddr_un) + 2];
};

/*
 * No address tells which two Unix sockets belong together, so a transfer within the first so many
 * bytes of its direction has a digest of all until its end.
 */
#define DIGESTED_BYTES 1024

#define SOCKET_SLOTS 16384U

struct socket_digest {
	uint32_t bytes, hash;
};

/* The agent's own memory of a descriptor. */
struct socket_slot {
	uint32_t descriptor;
	uint16_t closings;
	uint8_t role;
	_Atomic uint8_t family; /* AF_UNSPEC until it is known; AF_MAX if it is no such socket */
	struct socket_digest sent, received;
};

/* The system call that a thread is making on a descriptor. */
struct socket_call {
	uint64_t g; /* 0 while there is none */
	uint64_t buffer, told_bytes;
	uint32_t number, descriptor;
};
