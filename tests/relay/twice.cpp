// A project's own operations, for TensorFlow 1.15: one with a CPU kernel, and one without.
#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op_kernel.h"

using namespace tensorflow;

struct TwiceKernel : OpKernel {
    using OpKernel::OpKernel;

    void Compute(OpKernelContext *context) override
    {
        Tensor *output = nullptr;
        OP_REQUIRES_OK(context, context->allocate_output(0, context->input(0).shape(), &output));
        output->flat<float>() = context->input(0).flat<float>() * 2.0F;
    }
};

REGISTER_OP("Twice")
    .Input("x: float")
    .Output("y: float")
    .SetShapeFn(shape_inference::UnchangedShape);
REGISTER_KERNEL_BUILDER(Name("Twice").Device(DEVICE_CPU), TwiceKernel);

REGISTER_OP("TwiceOnGpu").Input("x: float").Output("y: float");
REGISTER_KERNEL_BUILDER(Name("TwiceOnGpu").Device(DEVICE_GPU), TwiceKernel);
