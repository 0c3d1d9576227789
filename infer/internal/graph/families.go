package graph

import "strings"

var elementwise = set(`Abs Acos Acosh Asin Asinh Atan Atanh Cast Ceil Celu Clip Cos Cosh Elu Erf Exp Floor Gelu
	HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Mish Neg Not Reciprocal Relu Round Selu Shrink Sigmoid
	Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu
	Add And Div Equal Greater GreaterOrEqual Less LessOrEqual Max Mean Min Mod Mul Or Pow PRelu Sub Sum Where Xor`)

var reductions = set(`ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
	ReduceSum ReduceSumSquare`)

func set(words string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

// IsElementwise reports whether each element of n's output depends
// only on the elements in the same place of its broadcast inputs.
func (n *Node) IsElementwise() bool { return elementwise[n.Op] }

// IsReduction reports whether n is one of the Reduce operators.
func (n *Node) IsReduction() bool { return reductions[n.Op] }
