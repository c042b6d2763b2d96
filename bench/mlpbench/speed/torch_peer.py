"""PyTorch, with many tanh nets in one tensor."""

from collections.abc import Iterator

from mlpbench.speed.work import Contender, Work

BATCHES = (16, 64, 256, 1024, 4096)


def torch_contenders(work: Work) -> Iterator[Contender]:
    import torch

    torch.set_num_threads(1)
    x, targets = map(torch.from_numpy, work.arrays())
    targets, order = targets[:, :, None, None], work.orders(1)[0].tolist()

    def contender(nets: int) -> Contender:
        start = [torch.from_numpy(layer) for layer in work.copies(nets)]

        def epoch() -> float:
            with torch.inference_mode():
                first, second, bias = (layer.clone() for layer in start)
                first = first.flatten(1)
                for row in order:
                    hidden = (x[row] @ first).tanh_().view(work.hidden, nets)
                    output = (hidden * second).sum(1, keepdim=True).add_(bias).tanh_()
                    delta = work.rate * (targets[row] - output) * (1 - output * output)
                    blame = delta * second if work.outputs == 1 else (delta * second).sum(0)
                    first.addr_(x[row], (blame * (1 - hidden * hidden)).view(-1))
                    second.addcmul_(hidden, delta)
                    bias.add_(delta)
                hidden = (x[work.train :] @ first).tanh_().view(-1, 1, work.hidden, nets)
                output = ((hidden * second).sum(2, keepdim=True) + bias).tanh_()
                return float((output - targets[work.train :]).square().sum((0, 1, 2))[0]) / work.validation

        return Contender(work, epoch, 1, nets, {"nets": nets})

    return map(contender, BATCHES)
