/* Long work on a thread of its own. */
#include "utils/show/tui/job.h"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#define BULKY_NICENESS 5

static void finish(struct background_job *job)
{
	job->work(job->context);
	job->is_done = true; /* pairs with job_collect() */
	eventfd_write(job->bell, 1);
}

static void *run(void *argument)
{
	struct background_job *job = argument;

	/* On Linux this concerns one thread, and those that it starts. */
	if (job->is_bulky)
		setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BULKY_NICENESS);
	finish(job);
	return NULL;
}

void job_start(struct background_job *job)
{
	job->is_done = false;
	job->is_running = true;
	job->has_thread = start_helper_thread(&job->thread, run, job);
	if (!job->has_thread)
		finish(job);
}

bool job_collect(struct background_job *job)
{
	if (!job->is_running || !job->is_done)
		return false;
	if (job->has_thread)
		pthread_join(job->thread, NULL);
	job->is_running = false;
	return true;
}
