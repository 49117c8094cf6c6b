#!/bin/bash
# What `make demo` runs: training on Fashion-MNIST, the noise at the trained weights, and the noise
# along three paths. The model and a plot are left in the build folder. Fashion-MNIST is by Zalando
# Research.
set -euo pipefail
build=${GDN_BUILD:-build}
images=${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}
gdn=$build/gdn
out=$build/demo
if [ ! -e "$images/train-images-idx3-ubyte.gz" ]; then
    echo "Fashion-MNIST is not in $images: run 'make deps demo', or set FASHION_MNIST" >&2
    exit 1
fi
mkdir -p "$out"
data=("$images/train-images-idx3-ubyte.gz" --labels "$images/train-labels-idx1-ubyte.gz"
    --test "$images/t10k-images-idx3-ubyte.gz" --test-labels "$images/t10k-labels-idx1-ubyte.gz")

printf '\n== An MLP on Fashion-MNIST, with Adam, dropout, L2 and early stopping\n\n'
"$gdn" train "${data[@]}" --model "mlp hidden=256,128 dropout=0.1" \
    --optimizer "adam lr=2e-3 average=ema average_decay=0.99" --regularizer "l2 alpha=1e-5" \
    --batch 128 --epochs 15 --holdout 0.1 --patience 2 --noise --out "$out/fashion.gdn"

printf '\n== ζ (zeta), the noise in the gradient of a batch, at the trained weights\n'
printf '   These are averaged and have no dropout, so they lie nearer a minimum than the steps above did.\n\n'
"$gdn" noise "${data[@]}" --load "$out/fashion.gdn" --batch 1,32,128,1024,8192,full \
    --plot "$out/noise.svg"

printf '\n== ξ (xi), the noise along the path: 200 steps of SGD on a line through 200 noisy points\n\n'
awk 'BEGIN { srand(1); print "x,y"
    for (i = 0; i < 200; i++) { x = 4 * rand() - 2; print x "," 1 + 2 * x + 2 * rand() - 1 } }' \
    >"$out/line.csv"
printf '%-12s %12s %12s %12s\n' descent xi sampling drift
for run in online:1:1 mini-batch:20:20 full-batch:200:200; do
    IFS=: read -r name batch epochs <<<"$run"
    "$gdn" train "$out/line.csv" --model linear --optimizer "sgd lr=0.02" --batch "$batch" \
        --epochs "$epochs" --xi-every 1 --quiet |
        awk -v name="$name" '/^xi / { xi[n++] = $NF }
            END { printf "%-12s %12.4g %12.4g %12.4g\n", name, xi[0], xi[1], xi[2] }'
done
printf '\nA full batch has no sampling noise. What is left is drift: the gradient turns under each step.\n'
printf 'The model and a plot of ζ are in %s.\n' "$out"
