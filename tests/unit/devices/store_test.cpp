#include <cmath>
#include <numeric>

#include "core/random.h"
#include "devices/device_rig.h"
#include "train/model/host_store.h"
#include "train/torch/torch_store.h"
#include "train/torch/uploader.h"

namespace plyline::train {
namespace {

constexpr size_t kStoreWeights = 39;
const Parameter store_matrix = {{"w", {3, 13}}, Group::matrix};
const std::string scale_name(kLossScaleName);

constexpr std::array kOptimisers = {"optimizer=muon weight-decay=0.1 clip-norm=2",
                                    "optimizer=adam",
                                    "optimizer=adam weight-decay=0.1 clip-norm=2 bias-correction=false",
                                    "optimizer=adamw weight-decay=0.5 epsilon=0.1",
                                    "optimizer=nadamw weight-decay=0.5 beta2=0.98",
                                    "optimizer=ranger weight-decay=0.5 clip-norm=100",
                                    "optimizer=rangerlite weight-decay=0.1 clip-norm=3",
                                    "optimizer=sgd weight-decay=0.1",
                                    "optimizer=sgd beta1=0 clip-norm=1",
                                    "optimizer=rmsprop weight-decay=0.1",
                                    "optimizer=rmsprop beta1=0.5"};

Values random_values(uint64_t seed) {
    Random random(seed);
    Values values(kStoreWeights);
    std::ranges::generate(values, [&] { return static_cast<float>(random.normal()); });
    return values;
}

// Of one tensor, "w".
class OneTensorStore : public TorchStore {
public:
    OneTensorStore(const OptimiserSettings& optimiser, const std::string& device, bool scales)
        : TorchStore({store_matrix}, optimiser, at::Device(device),
                     scales ? std::optional(scale_name) : std::nullopt),
          uploader_(at::Device(device)) {
        write_tensor("w", random_values(0));
        restart_optimiser();
    }

    void step_along(const Values& gradient, const Step& step) {
        add_gradient(at("w").flatten().mul(uploader_.send(HostArray(gradient, at::kFloat))[0]).sum(), step);
        apply(step.optimiser_step, step.learning_rate);
    }

    Values operator[](const std::string& name) {
        const std::vector<TensorInfo> all = tensors();
        Values values(std::ranges::find(all, name, &TensorInfo::name)->size());
        read_tensor(name, values);
        return values;
    }

    std::vector<Values> all_but_the_scale() {
        std::vector<Values> all;
        for (const TensorInfo& tensor : tensors()) {
            if (tensor.name != scale_name) {
                all.push_back((*this)[tensor.name]);
            }
        }
        return all;
    }

private:
    Uploader uploader_;
};

class Store : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override { SKIP_IF_ABSENT(GetParam()); }

    static void expect_dense_steps(const OptimiserSettings& optimiser, bool scales) {
        OneTensorStore store(optimiser, GetParam(), scales);
        ThreadPool pool(1);
        HostStore plain(
            std::array{store_matrix}, optimiser,
            [](size_t /*index*/) { return plain_layout(store_matrix.tensor, 1); }, pool);
        plain.write_tensor("w", random_values(0));
        plain.restart_optimiser();
        for (uint64_t step = 1; step <= 13; ++step) {
            const double rate = step == 3 ? 0 : 0.05;
            std::ranges::copy(random_values(step), plain.all(Slot::gradient).begin());
            plain.apply(step, rate);
            store.step_along(random_values(step), {step, rate});
        }
        for (const TensorInfo& tensor : plain.tensors()) {
            Values expected(tensor.size());
            plain.read_tensor(tensor.name, expected);
            const bool is_of_squares = tensor.name.find("second_moment") != std::string::npos;
            EXPECT_TRUE(are_close(store[tensor.name], expected, is_of_squares ? 1e-4 : 1e-5)) << tensor.name;
        }
    }
};

TEST_P(Store, EveryOptimiserTakesTheStepsOfThePlainLoopsWithOrWithoutALossScale) {
    for (const char* flags : kOptimisers) {
        SCOPED_TRACE(flags);
        expect_dense_steps(optimiser_of(flags), false);
        expect_dense_steps(optimiser_of(flags), true);
    }
}

TEST_P(Store, AStepThatOverflowsChangesNothingButTheScale) {
    for (const char* flags : kOptimisers) {
        OneTensorStore store(optimiser_of(flags), GetParam(), true);
        store.step_along(random_values(1), {1, 0.1});
        const std::vector<Values> before = store.all_but_the_scale();
        Values gradient = random_values(2);
        // Ranger is not yet adaptive at the first of these steps, and looks ahead at the second.
        for (const auto& [step, fault] : {std::pair(2U, 1e35F), {6U, NAN}}) {
            gradient[5] = fault;
            store.step_along(gradient, {step, 0.1});
        }
        EXPECT_EQ(store.all_but_the_scale(), before) << flags;
        EXPECT_EQ(store[scale_name], (Values{16384, 0})) << flags;
    }
}

TEST_P(Store, TheScaleDoublesAfterCalmStepsAndAtItsLeastHidesNoDivergence) {
    OneTensorStore store(optimiser_of("optimizer=adam"), GetParam(), true);
    store.write_tensor(scale_name, Values{512, 1998});
    store.step_along(random_values(1), {1, 0.1});
    EXPECT_EQ(store[scale_name], (Values{512, 1999}));
    store.step_along(random_values(2), {2, 0.1});
    EXPECT_EQ(store[scale_name], (Values{1024, 0}));
    Values gradient(kStoreWeights);
    store.read_gradient("w", gradient);
    EXPECT_EQ(gradient, random_values(2));

    store.write_tensor(scale_name, Values{1, 0});
    store.step_along(Values(kStoreWeights, NAN), {3, 0.1});
    EXPECT_TRUE(std::isnan(store["w"][0]));
}

class GpuStore : public Store {};

TEST_P(GpuStore, NoOptimiserButMuonMakesTheHostWait) {
    for (const char* flags : std::span(kOptimisers).subspan(1)) {
        OneTensorStore store(optimiser_of(flags), GetParam(), true);
        EXPECT_FALSE(waits_for(GetParam(), [&] {
            store.step_along(random_values(1), {1, 0.1});
            store.step_along(random_values(2), {6, 0.1});
        })) << flags;
    }
}

INSTANTIATE_TEST_SUITE_P(Cpu, Store, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(Simulated, Store, testing::Values(simulated_gpu));
INSTANTIATE_TEST_SUITE_P(Simulated, GpuStore, testing::Values(simulated_gpu));
INSTANTIATE_TEST_SUITE_P(Cuda, Store, testing::Values(real_gpu));
INSTANTIATE_TEST_SUITE_P(Cuda, GpuStore, testing::Values(real_gpu));

}  // namespace
}  // namespace plyline::train
