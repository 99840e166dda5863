/* A thread that reads /proc/PID/statm for the traced threads that ask, and wait meanwhile. */
#include "utils/recording/process/answers.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "utils/recording/process/target.h"

/* The program can overwrite the bell, so the wish to stop is also looked for this often. */
#define LONGEST_SLEEP 500000000

struct asker {
	uint64_t start; /* of its stream, whose place a later one may take */
	pid_t tid;	/* as tracer knows it; 0 if it was not found */
};

static uint32_t pid_namespace_of(pid_t tid)
{
	struct stat status = { 0 };
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/ns/pid", tid);
	stat(path, &status);
	return (uint32_t)status.st_ino;
}

/* The origin is only the program's word, and in a container its ids are not tracer's. */
static bool is_thread_of(const struct answerer *answerer, const struct stream_origin *origin,
			 pid_t tid)
{
	struct maps maps = { 0 };
	struct error ignored;

	if (innermost_id(tid) != origin->tid ||
	    (origin->pid_namespace && pid_namespace_of(tid) != origin->pid_namespace))
		return false;

	bool is_traced =
		maps_read(&maps, tid, &ignored) && channel_is_mapped(answerer->channel, &maps);

	maps_free(&maps);
	return is_traced;
}

static pid_t search_for_thread(const struct answerer *answerer, const struct stream_origin *origin)
{
	DIR *processes = opendir("/proc");
	pid_t found = 0;

	if (!processes)
		return 0;
	for (const struct dirent *entry; !found && (entry = readdir(processes));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		id_list threads = { 0 };

		if (pid > 0 && innermost_id(pid) == origin->pid)
			list_threads(pid, &threads);
		vector_for_each(tid, &threads)
			if (!found && is_thread_of(answerer, origin, *tid))
				found = *tid;
		vector_free(&threads);
	}
	closedir(processes);
	return found;
}

/* A thread and not its process, whose statm is all zeros once its first thread has ended. */
static pid_t find_thread(const struct answerer *answerer, const struct stream_origin *origin)
{
	pid_t tid = (pid_t)(origin->tid & INT32_MAX);

	/* One that tracer started may have made its map private, as ssh-agent does. */
	if ((!answerer->is_attached && origin->pid_namespace == pid_namespace_of(gettid())) ||
	    is_thread_of(answerer, origin, tid))
		return tid;
	return search_for_thread(answerer, origin);
}

static bool read_statm(pid_t tid, int64_t *values)
{
	struct buffer statm = { 0 };
	bool is_read = tid && read_proc_file(tid, "statm", &statm);
	char *rest = buffer_text(&statm);

	for (size_t i = 0; i < MAX_GAUGE_VALUES; i++)
		values[i] = strtoll(rest, &rest, 10) * (int64_t)(PAGE_BYTES / 1024);
	buffer_free(&statm);
	return is_read && values[0];
}

static void answer(struct answerer *answerer, uint32_t stream)
{
	struct session *session = answerer->channel->session;
	struct question *question = &session->questions.items[stream];
	struct asker *asker = &answerer->askers[stream];
	uint32_t turn = question->turn;

	if (turn % QUESTION_STATES != QUESTION_ASKED)
		return;

	struct stream_origin origin = session->streams[stream].origin;

	if (asker->start != origin.start)
		*asker = (struct asker){ origin.start, find_thread(answerer, &origin) };
	question->is_unreadable = !read_statm(asker->tid, question->values);
	/* It may have given up meanwhile, and asked anew. */
	if (atomic_compare_exchange_strong(&question->turn, &turn,
					   question_turn(turn, QUESTION_ANSWERED)))
		futex_wake_all(&question->turn);
}

static void *answer_all(void *context)
{
	struct answerer *answerer = context;
	struct questions *questions = &answerer->channel->session->questions;

	for (uint32_t bell = questions->bell; !answerer->should_stop; bell = questions->bell) {
		questions->are_ignored = false;
		for (uint32_t word = 0; word < COUNT_OF(questions->asked); word++) {
			if (!questions->asked[word])
				continue;
			for (uint64_t bits = atomic_exchange(&questions->asked[word], 0); bits;
			     bits &= bits - 1)
				answer(answerer, word * 64 + (uint32_t)__builtin_ctzll(bits));
		}
		futex_wait_briefly(&questions->bell, bell, LONGEST_SLEEP);
	}
	return NULL;
}

void answerer_start(struct answerer *answerer, const struct channel *channel, bool is_attached)
{
	answerer->channel = channel;
	answerer->is_attached = is_attached;
	answerer->askers = xcalloc(MAX_QUESTIONS, sizeof(*answerer->askers));
	if (!start_helper_thread(&answerer->thread, answer_all, answerer)) {
		channel->session->questions.are_ignored = true;
		free(answerer->askers);
		answerer->askers = NULL;
	}
}

void answerer_stop(struct answerer *answerer)
{
	if (!answerer->askers)
		return;
	answerer->should_stop = true;
	answerer->channel->session->questions.bell++;
	futex_wake_all(&answerer->channel->session->questions.bell);
	pthread_join(answerer->thread, NULL);
	free(answerer->askers);
	answerer->askers = NULL;
}
