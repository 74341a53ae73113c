#include "leela/tuned/dense_head.h"

namespace plyline::leela {

DenseHead::DenseHead(const HeadLayers& layers, const Workspace& shop)
    : team_(shop.team),
      convolution_(layers.convolution, shop),
      hidden_(layers.hidden, shop.weights, shop.team),
      output_(layers.output, shop.weights, shop.team),
      flattened_(kSquares * convolution_.channels()),
      hidden_values_(hidden_.outputs()),
      hidden_gradient_(hidden_.outputs()),
      outputs_(output_.outputs()) {}

void DenseHead::forward(const BoardSource& tower, bool is_training) {
    for (SampleRows* rows : {&flattened_, &hidden_values_, &hidden_gradient_, &outputs_}) {
        rows->reserve(team_.samples());
    }
    convolution_.forward(tower, is_training);
    hidden_.prepare(is_training);
    output_.prepare(is_training);
    team_.for_lanes([&](const Lane& lane) {
        for (size_t sample = lane.first; sample < lane.end; ++sample) {
            convolution_.finished(sample, flattened_[sample], true);
        }
        hidden_.forward(lane.rows_of(flattened_.view()), lane.rows_of(hidden_values_.view()), true);
        output_.forward(lane.rows_of(hidden_values_.view()), lane.rows_of(outputs_.view()), false);
    });
}

void DenseHead::backward(const BoardSource& tower, const BoardSink& tower_gradient) {
    team_.for_lanes([&](Lane& lane) {
        const kernels::MatrixView between = lane.rows_of(hidden_gradient_.view());
        const kernels::MatrixView flattened = lane.rows_of(flattened_.view());
        output_.backward(lane, lane.rows_of(hidden_values_.view()), lane.rows_of(outputs_.view()), between,
                         true);
        hidden_.backward(lane, flattened, between, flattened, false);
        for (size_t sample = lane.first; sample < lane.end; ++sample) {
            convolution_.receive(sample, flattened_[sample], flattened_, lane);
        }
    });
    output_.collect();
    hidden_.collect();
    convolution_.backward(tower, {&flattened_}, tower_gradient);
}

}  // namespace plyline::leela
