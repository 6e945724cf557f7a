// All that Perdure asks of MPI. No one binary can link every MPI, so the site's mpicc compiles this file, and
// the engine loads the result. Each function returns an MPI error code; none waits for another rank but the
// first and the last.
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

// Open MPI and MPICH have it, if they are new enough.
int MPIX_Query_cuda_support(void) __attribute__((weak));

// MPI counts in int.
enum { piece_bytes = 1 << 30 };

static MPI_Request* requests;
static MPI_Status* statuses;
static int pending, room;

static MPI_Request* next_request(void) {
  if (pending == room) {
    room = 2 * room + 256;
    requests = realloc(requests, room * sizeof(MPI_Request));
    statuses = realloc(statuses, room * sizeof(MPI_Status));
    if (requests == NULL || statuses == NULL) abort();
  }
  return &requests[pending++];
}

int perdure_mpi_start(int* rank, int* size, int* is_gpu_aware) {
  int provided = 0;
  const int error = MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  if (error != MPI_SUCCESS) return error;
  // MPI would otherwise end this rank for the death of another, before the journal has heard of it.
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  *is_gpu_aware = MPIX_Query_cuda_support != NULL && MPIX_Query_cuda_support();
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  return MPI_Comm_size(MPI_COMM_WORLD, size);
}

int perdure_mpi_post(int sends, void* data, size_t bytes, int peer) {
  int error = MPI_SUCCESS;
  for (size_t done = 0; done < bytes && error == MPI_SUCCESS; done += piece_bytes) {
    char* piece = (char*)data + done;
    const int count = bytes - done < piece_bytes ? (int)(bytes - done) : piece_bytes;
    error = sends ? MPI_Isend(piece, count, MPI_BYTE, peer, 0, MPI_COMM_WORLD, next_request())
                  : MPI_Irecv(piece, count, MPI_BYTE, peer, 0, MPI_COMM_WORLD, next_request());
  }
  return error;
}

// Sums are unsigned, so that they may wrap round.
int perdure_mpi_reduce(int takes_max, int64_t* values, size_t count) {
  const size_t most = piece_bytes / sizeof(int64_t);
  int error = MPI_SUCCESS;
  for (size_t done = 0; done < count && error == MPI_SUCCESS; done += most) {
    error = MPI_Iallreduce(MPI_IN_PLACE, values + done, (int)(count - done < most ? count - done : most),
                           takes_max ? MPI_INT64_T : MPI_UINT64_T, takes_max ? MPI_MAX : MPI_SUM,
                           MPI_COMM_WORLD, next_request());
  }
  return error;
}

int perdure_mpi_test(int* is_done) {
  const int error = MPI_Testall(pending, requests, is_done, statuses);
  if (*is_done) pending = 0;
  return error;
}

int perdure_mpi_describe_error(int error, const char** text) {
  static char buffer[MPI_MAX_ERROR_STRING];
  int length = 0;
  *text = buffer;
  return MPI_Error_string(error, buffer, &length);
}

int perdure_mpi_finish(void) { return MPI_Finalize(); }
