package main

import (
	"context"
	"errors"
	"io"
)

type loginCmd struct{}

type whoamiCmd struct{}

func (a *app) dial(context.Context) (io.ReadWriteCloser, error) { return nil, errors.ErrUnsupported }
