#include "plugins/web/desk.h"

#include "plugins/web/request.h"

struct PtDesk {
  GMutex lock;
  GThreadPool *clerk; /* NULL once closed; `lock` guards it */
  GCancellable *closed;
};

typedef struct {
  SoupServerMessage *message; /* only the server's thread touches it */
  gboolean abandoned;
  GMainContext *server;
  PtRequest request;
  GString *reply;
  const char *type;
  GError *error;
} Job;

static void abandon(Job *job) {
  job->abandoned = TRUE;
}

static gboolean send_reply(gpointer data) {
  Job *job = data;
  gboolean theirs = g_error_matches(job->error, PT_ERROR, PT_ERROR_INPUT) ||
                    g_error_matches(job->error, PT_ERROR, PT_ERROR_SETTING);
  g_signal_handlers_disconnect_by_data(job->message, job);
  if (job->reply)
    pt_reply(job->message, SOUP_STATUS_OK, job->type, job->reply);
  else
    pt_reply_text(job->message,
                  theirs ? SOUP_STATUS_BAD_REQUEST : SOUP_STATUS_INTERNAL_SERVER_ERROR, "%s",
                  job->error->message);
  if (!job->abandoned)
    soup_server_message_unpause(job->message);
  g_object_unref(job->message);
  gst_structure_free(job->request.model);
  g_bytes_unref(job->request.body);
  g_clear_pointer(&job->request.options, g_hash_table_unref);
  g_clear_error(&job->error);
  g_free(job);
  return G_SOURCE_REMOVE;
}

static void work(gpointer data, gpointer desk) {
  Job *job = data;
  job->reply = pt_request_run(&job->request, ((PtDesk *)desk)->closed, &job->type, &job->error);
  g_autoptr(GSource) done = g_idle_source_new();
  g_source_set_priority(done, G_PRIORITY_DEFAULT);
  g_source_set_callback(done, send_reply, job, NULL);
  g_source_attach(done, job->server);
}

PtDesk *pt_desk_new(void) {
  PtDesk *desk = g_new0(PtDesk, 1);
  g_mutex_init(&desk->lock);
  desk->clerk = g_thread_pool_new(work, desk, 1, FALSE, NULL);
  desk->closed = g_cancellable_new();
  return desk;
}

void pt_desk_submit(PtDesk *desk, SoupServerMessage *message, GHashTable *query,
                    GstStructure *model) {
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&desk->lock);
  if (!desk->clerk) {
    gst_structure_free(model);
    pt_reply_text(message, SOUP_STATUS_SERVICE_UNAVAILABLE, "the server is stopping");
    return;
  }
  Job *job = g_new(Job, 1);
  *job = (Job){
      .message = g_object_ref(message),
      .server = g_main_context_get_thread_default(),
      .request = {model, soup_message_body_flatten(soup_server_message_get_request_body(message)),
                  query ? g_hash_table_ref(query) : NULL},
  };
  g_signal_connect_swapped(message, "finished", G_CALLBACK(abandon), job);
  soup_server_message_pause(message);
  g_thread_pool_push(desk->clerk, job, NULL);
}

void pt_desk_close(PtDesk *desk) {
  g_mutex_lock(&desk->lock);
  GThreadPool *clerk = g_steal_pointer(&desk->clerk);
  g_mutex_unlock(&desk->lock);
  g_cancellable_cancel(desk->closed);
  g_thread_pool_free(clerk, FALSE, TRUE);
}

void pt_desk_free(PtDesk *desk) {
  g_object_unref(desk->closed);
  g_mutex_clear(&desk->lock);
  g_free(desk);
}
