// The library in a process that forks.
#include "Fixture.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace {

class Process : public OnBackend {};
ON_BOTH_BACKENDS(Process);

TEST_P(Process, ThatForksAfterARunGoesOnInBothHalves) {
  settings.threads = 3;
  const Image image = noise({70, 64, 64});
  Request request(image);
  const Values expected = run(image);
  void* const lent = request.description.output =
      cdiff_take_result(context.get(), request.output.size());
  for (int i = 0; i < 2; i++)
    ASSERT_EQ(attempt(request), CDIFF_OK);

  const pid_t child = fork();
  if (child == 0) {
    alarm(120); // a hang is the failure to fear
    std::memcpy(request.output.data(), lent, request.output.size());
    EXPECT_TRUE(sameBits(request.result(), expected));
    if (GetParam() == CDIFF_BACKEND_CUDA) {
      EXPECT_EQ(attempt(request), CDIFF_NO_DEVICE);
      EXPECT_NE(message().find("forked"), std::string::npos) << message();
    }
    settings.backend = CDIFF_BACKEND_AUTOMATIC;
    EXPECT_TRUE(near(run(image), expected, 1e-6));
    context.reset();
    cdiff_give_back(lent);
    _exit(HasFailure());
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(sameBits(run(image), expected));
  cdiff_give_back(lent);
}

} // namespace
