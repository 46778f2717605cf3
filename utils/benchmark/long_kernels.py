"""Kernels of any length, as unrolled loops give them. `python long_kernels.py FORM STEPS` prints one.

Each takes a matrix of 64 x 4096 halves, a result of 64 x 64 floats, and a number from 1 to 64.
"""
import re
import sys

HEAD = """!matrix = tensor_view<?x?xf16, strides=[?,1]>
!tiles = partition_view<tile=(64x64), padding_value=zero, !matrix>
!result = tensor_view<64x64xf32, strides=[64,1]>
!results = partition_view<tile=(64x64), !result>
!half = tile<64x64xf16>
!sum = tile<64x64xf32>
!row = tile<128xf32>
!huge = tile<131072xf32>
!flat = tile<256x512xf32>
!tall = tile<512x256xf32>
!half_of_huge = tile<65536xf32>
!words = tile<128xi32>
!pointers = tile<128xptr<f16>>
!int = tile<i32>
entry @long(%base: tile<ptr<f16>>, %out: tile<ptr<f32>>, %n: !int) {
  %zero = constant <i32: 0> : !int
  %one = constant <i32: 1> : !int
  %height = constant <i32: 64> : !int
  %stride = constant <i32: 4096> : !int
  %width = muli %n, %height : !int
  %in = assume div_by<16>, %base : tile<ptr<f16>>
  %matrix = make_tensor_view %in, shape = [%height, %width], strides = [%stride, 1] : !int -> !matrix
  %tiles = make_partition_view %matrix : !tiles
  %result = make_tensor_view %out, shape = [64, 64], strides = [64, 1] : !result
  %results = make_partition_view %result : !results
  %lanes = iota : !words
  %one_n = reshape %n : !int -> tile<1xi32>
  %ns = broadcast %one_n : tile<1xi32> -> !words
  %one_in = reshape %in : tile<ptr<f16>> -> tile<1xptr<f16>>
  %ins = broadcast %one_in : tile<1xptr<f16>> -> !pointers
  %one_out = reshape %out : tile<ptr<f32>> -> tile<1xptr<f32>>
  %all_out = broadcast %one_out : tile<1xptr<f32>> -> tile<128xptr<f32>>
  %outs = offset %all_out, %lanes : tile<128xptr<f32>>, !words -> tile<128xptr<f32>>
  %at0 = offset %ins, %lanes : !pointers, !words -> !pointers
  %sum0 = constant <f32: 0.0> : !sum
  %row0 = itof %lanes signed : !words -> !row
  %places = iota : tile<131072xi32>
  %huge0 = itof %places signed : tile<131072xi32> -> !huge
  %word0 = addi %lanes, %ns : !words
  %index0 = addi %n, %zero : !int
  %token0 = make_token : token"""

LOAD = "%x$, %loaded$ = load_view_tko weak %tiles[%zero, %column$] : !tiles, !int -> !half, token\n"
LOAD_ROW = "%x$, %loaded$ = load_ptr_tko weak %at$ : !pointers -> tile<128xf16>, token\n"
PRODUCT = "%sum+ = mmaf %x$, %x$, %sum$ : !half, !half, !sum\n"
ADD = "%wide$ = ftof %x$ : !half -> !sum\n%sum+ = addf %sum$, %wide$ : !sum\n"
ADD_ROW = "%wide$ = ftof %x$ : tile<128xf16> -> !row\n%row+ = addf %row$, %wide$ : !row\n"
MAXIMUM = "  (%a$: tile<f32>, %b$: tile<f32>) {\n%c$ = maxf %a$, %b$ : tile<f32>\nyield %c$ : tile<f32>\n}\n"
COLUMN = "%column$ = constant <i32: #> : !int\n"


def in_a_loop(step: str) -> str:
    return ("%first$ = constant <i32: #> : !int\n"
            "%sum+ = for %column$ in (%first$ to %n, step %one) : !int iter_values(%before$ = %sum$) -> (!sum) {\n"
            + step.replace("%sum$", "%before$").replace("%sum+", "%after$") + "continue %after$ : !sum\n}\n")


# In a step, `$` is its number, `+` that of the next, and `#` a small constant that differs from step to step.
STEPS = {
    "products": COLUMN + LOAD + PRODUCT,
    "product-loops": in_a_loop(LOAD + PRODUCT),
    "sums": COLUMN + LOAD + ADD,
    "sum-loops": in_a_loop(LOAD + ADD),
    "moving-index": "%index+ = addi %index$, %n : !int\n%column$ = remi %index$, %height signed : !int\n" + LOAD + ADD,
    "moving-pointers": "%key$ = constant <i32: #> : !words\n%step$ = xori %ns, %key$ : !words\n"
                       "%at+ = offset %at$, %step$ : !pointers, !words -> !pointers\n" + LOAD_ROW + ADD_ROW,
    "spreading-pointers": "%at+ = offset %at$, %lanes : !pointers, !words -> !pointers\n" + LOAD_ROW + ADD_ROW,
    "moving-offsets": "%word+ = addi %word$, %ns overflow<no_signed_wrap> : !words\n"
                      "%at+ = offset %ins, %word+ : !pointers, !words -> !pointers\n" + LOAD_ROW + ADD_ROW,
    "gathers": "%word+ = addi %word$, %ns : !words\n%place$ = offset %ins, %word$ : !pointers, !words -> !pointers\n"
               "%inside$ = cmpi greater_than %word$, %ns, signed : !words -> tile<128xi1>\n"
               "%padding$ = constant <f16: #.0> : tile<128xf16>\n"
               "%x$, %loaded$ = load_ptr_tko weak %place$, %inside$, %padding$\n"
               "  : !pointers, tile<128xi1>, tile<128xf16> -> tile<128xf16>, token\n" + ADD_ROW,
    "atomics": "%old$, %token+ = atomic_rmw_tko relaxed device %outs, addf, %row0 token=%token$\n"
               "  : tile<128xptr<f32>>, !row -> !row, token\n%row+ = maxf %row$, %old$ : !row\n",
    "hash": "%key$ = constant <i32: 1#7> : !words\n%high$ = mulhii %word$, %key$ : !words\n"
            "%low$ = muli %word$, %ns : !words\n%mixed$ = xori %high$, %low$ : !words\n"
            "%word+ = addi %mixed$, %lanes : !words\n",
    "congruence": "%key$ = constant <i32: 1#7> : !words\n%scaled$ = muli %word$, %key$ : !words\n"
                  "%word+ = addi %scaled$, %key$ : !words\n",
    "polynomial": "%term$ = constant <i32: #> : !words\n%scaled$ = muli %word$, %ns : !words\n"
                  "%word+ = addi %scaled$, %term$ : !words\n",
    "reductions": "%most$ = reduce %row$ dim=0 identities=[0.0 : f32] : !row -> tile<f32>\n" + MAXIMUM
                  + "%one$ = reshape %most$ : tile<f32> -> tile<1xf32>\n%all$ = broadcast %one$ : tile<1xf32> -> !row\n"
                  "%row+ = subf %all$, %row$ : !row\n",
    "scans": "%word+ = scan %word$ dim=0 reverse=false identities=[0 : i32] : !words -> !words\n"
             "  (%a$: !int, %b$: !int) {\n%c$ = addi %a$, %b$ : !int\nyield %c$ : !int\n}\n",
    "transposes": COLUMN + LOAD + "%turned$ = permute %sum$ [1, 0] : !sum -> !sum\n"
                  "%wide$ = ftof %x$ : !half -> !sum\n%sum+ = subf %turned$, %wide$ : !sum\n",
    "branches": COLUMN + "%taken$ = cmpi less_than %column$, %n, signed : !int -> tile<i1>\n"
                "%sum+ = if %taken$ -> (!sum) {\n" + LOAD + ADD.replace("%sum+", "%then$")
                + "yield %then$ : !sum\n} else {\nyield %sum$ : !sum\n}\n",
    "attention": COLUMN + LOAD + "%scores$ = mmaf %x$, %x$, %sum0 : !half, !half, !sum\n"
                 "%most$ = reduce %scores$ dim=1 identities=[0.0 : f32] : !sum -> tile<64xf32>\n" + MAXIMUM
                 + "%tall$ = reshape %most$ : tile<64xf32> -> tile<64x1xf32>\n"
                 "%all$ = broadcast %tall$ : tile<64x1xf32> -> !sum\n%below$ = subf %scores$, %all$ : !sum\n"
                 "%weights$ = ftof %below$ : !sum -> !half\n%sum+ = mmaf %weights$, %x$, %sum$ : !half, !half, !sum\n",
    "f32-products": COLUMN + LOAD + "%wide$ = ftof %x$ : !half -> !sum\n"
                    "%sum+ = mmaf %wide$, %wide$, %sum$ : !sum, !sum, !sum\n",
    "updates": COLUMN + LOAD + "%old$, %read$ = load_view_tko weak %results[%zero, %zero] token=%token$\n"
               "  : !results, !int -> !sum, token\n" + ADD.replace("%sum$", "%old$")
               + "%token+ = store_view_tko weak %sum+, %results[%zero, %zero] token=%read$\n"
               "  : !sum, !results, !int -> token\n",
    "library": "%wave$ = sin %row$ : !row\n%grown$ = exp %wave$ : !row\n%whole$ = floor %grown$ : !row\n"
               "%row+ = addf %whole$, %row0 : !row\n",
    "swaps": "%left$ = extract %row$[%zero] : !row -> tile<64xf32>\n"
             "%right$ = extract %row$[%one] : !row -> tile<64xf32>\n"
             "%joined$ = cat %right$, %left$ dim = 0 : tile<64xf32>, tile<64xf32> -> !row\n"
             "%row+ = subf %joined$, %row0 : !row\n",
    "huge-tiles": "%most$ = reduce %huge$ dim=0 identities=[0.0 : f32] : !huge -> tile<f32>\n" + MAXIMUM
                  + "%one$ = reshape %most$ : tile<f32> -> tile<1xf32>\n"
                  "%all$ = broadcast %one$ : tile<1xf32> -> !huge\n%huge+ = subf %all$, %huge$ : !huge\n",
    "huge-reshapes": "%flat$ = reshape %huge$ : !huge -> !flat\n%less$ = negf %flat$ : !flat\n"
                     "%back$ = reshape %less$ : !flat -> !huge\n%huge+ = maxf %huge$, %back$ : !huge\n",
    "huge-transposes": "%flat$ = reshape %huge$ : !huge -> !flat\n%tall$ = permute %flat$ [1, 0] : !flat -> !tall\n"
                       "%back$ = reshape %tall$ : !tall -> !huge\n%huge+ = maxf %huge$, %back$ : !huge\n",
    "huge-swaps": "%left$ = extract %huge$[%zero] : !huge -> !half_of_huge\n"
                  "%right$ = extract %huge$[%one] : !huge -> !half_of_huge\n"
                  "%joined$ = cat %right$, %left$ dim = 0 : !half_of_huge, !half_of_huge -> !huge\n"
                  "%huge+ = maxf %huge$, %joined$ : !huge\n",
    "divisions": "%by$ = constant <i32: 1#> : !words\n%part$ = divi %word$, %ns signed : !words\n"
                 "%rest$ = remi %part$, %by$ signed : !words\n%word+ = addi %word$, %rest$ : !words\n",
}

STORE_ROW = "%stored = store_ptr_tko weak %outs, %row$ token=%token@ : tile<128xptr<f32>>, !row -> token\n"
ENDINGS = {
    "%sum+": "%stored = store_view_tko weak %sum$, %results[%zero, %zero] token=%token@\n"
             "  : !sum, !results, !int -> token\n",
    "%row+": STORE_ROW,
    "%huge+": "%row$ = extract %huge$[%n] : !huge -> !row\n" + STORE_ROW,
    "%word+": "%row$ = itof %word$ signed : !words -> !row\n" + STORE_ROW,
}


def numbered(text: str, number: int) -> str:
    return re.sub(r"[$+#]", lambda mark: str({"$": number, "+": number + 1, "#": number % 61}[mark[0]]), text)


def kernel(form: str, count: int) -> str:
    step = STEPS[form]
    ending = next(text for made, text in ENDINGS.items() if made in step)
    ending = ending.replace("@", "$" if "%token+" in step else "0")
    return f"{HEAD}\n{''.join(numbered(step, number) for number in range(count))}{numbered(ending, count)}}}\n"


if __name__ == "__main__":
    print(kernel(sys.argv[1], int(sys.argv[2])), end="")
